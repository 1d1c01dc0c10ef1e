"""Several claims on a quote"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    with op.batch_alter_table("facts") as facts:
        facts.drop_constraint("uq_facts_run_id_source_start_end", type_="unique")
        facts.add_column(
            sa.Column("background", sa.Boolean(), nullable=False, server_default=sa.false())
        )
