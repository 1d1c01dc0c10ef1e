"""Gives Postgres the rows of a released SQLite home, under the schema of that release."""

import sqlalchemy as sql
from alembic import command

from doggedly.store.migrations import alembic_config


def copy_to_postgres(file, url):
    """The tables are reflected, because today's definitions have columns that these lack."""
    source = sql.create_engine(f"sqlite:///{file}", poolclass=sql.NullPool)
    address = sql.make_url(url).set(drivername="postgresql+psycopg")
    target = sql.create_engine(address, poolclass=sql.NullPool)
    with source.connect() as sqlite, target.begin() as postgres:
        postgres.execute(sql.text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
        revision = sqlite.scalar(sql.text("SELECT version_num FROM alembic_version"))
        command.upgrade(alembic_config(postgres), revision)
        # A fact can refer to a later one, so foreign keys are not checked row by row.
        postgres.execute(sql.text("SET LOCAL session_replication_role = replica"))
        tables = sql.MetaData()
        sql.event.listen(tables, "column_reflect", _keep_json_as_text)
        tables.reflect(sqlite)
        for table in tables.tables.values():
            if table.name != "alembic_version":
                _copy_rows(table, sqlite, postgres)


def _keep_json_as_text(_inspector, _table, column):
    """Decoding would lose the difference between SQL's NULL and JSON's."""
    if isinstance(column["type"], sql.JSON):
        column["type"] = sql.types.NullType()


def _copy_rows(table, sqlite, postgres):
    rows = sqlite.execute(table.select()).mappings().all()
    if rows:
        postgres.execute(table.insert(), rows)
    if rows and (column := table.autoincrement_column) is not None:
        sequence = sql.func.pg_get_serial_sequence(table.name, column.name)
        postgres.execute(sql.select(sql.func.setval(sequence, sql.func.max(column))))
