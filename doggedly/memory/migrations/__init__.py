from sqlalchemy import Connection


def is_current(connection: Connection) -> bool:
    return False


def migrate(connection: Connection) -> None:
    from doggedly.memory.tables import metadata

    metadata.create_all(connection)
