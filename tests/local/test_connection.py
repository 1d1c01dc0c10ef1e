import pytest
from temporalio.api.operatorservice.v1 import ListSearchAttributesRequest

from doggedly.connection import connect
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.local.server import SEARCH_ATTRIBUTES, free_port
from doggedly.settings import Settings


async def test_embedded_address_ignores_another_clusters_settings(temporal_address):
    settings = Settings.from_variables({"TEMPORAL_NAMESPACE": "elsewhere"})
    client = await connect(settings, temporal_address)
    found = await client.operator_service.list_search_attributes(
        ListSearchAttributesRequest(namespace=client.namespace)
    )
    assert set(found.custom_attributes) == set(SEARCH_ATTRIBUTES)


async def test_cluster_comes_from_settings(temporal_address):
    variables = {"TEMPORAL_ADDRESS": temporal_address, "TEMPORAL_NAMESPACE": "elsewhere"}
    client = await connect(Settings.from_variables(variables))
    assert client.namespace == "elsewhere"


async def test_dead_cluster_names_cause_and_fix():
    settings = Settings.from_variables({"TEMPORAL_ADDRESS": f"127.0.0.1:{free_port()}"})
    with pytest.raises(DoggedlyError, match=r"nothing is listening.*TEMPORAL_ADDRESS") as caught:
        await connect(settings)
    assert caught.value.kind is ErrorKind.UNAVAILABLE


async def test_profile_is_read_and_an_unknown_one_refused(temporal_address, tmp_path):
    file = tmp_path / "temporal.toml"
    file.write_text(f'[profile.team]\naddress = "{temporal_address}"\nnamespace = "team"\n')
    variables = {"TEMPORAL_CONFIG_FILE": str(file), "TEMPORAL_PROFILE": "team"}
    assert (await connect(Settings.from_variables(variables))).namespace == "team"
    with pytest.raises(DoggedlyError, match="not valid") as caught:
        await connect(Settings.from_variables(variables | {"TEMPORAL_PROFILE": "absent"}))
    assert caught.value.kind is ErrorKind.USAGE
