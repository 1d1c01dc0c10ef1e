from doggedly.core.evidence import Hit
from doggedly.core.extractive.leads import worth_reading
from doggedly.core.extractive.rules import choose_by_rules, plan_by_rules
from doggedly.core.run.working_memory import JournalEntry, repeats
from tests.core.pages import memory_of

QUESTION = "Where was the designer of Marl Bridge born?"
BRIDGE = {"Marl Bridge": "Marl Bridge spans the River Ost. It was designed by Ines Dorn."}


def searched(query, *hits):
    return JournalEntry(iteration=1, activity="search", target=query, note="done", hits=hits)


def queries(decision):
    return [search.query for search in decision.batch.searches]


def test_the_plan_searches_the_question_its_names_and_its_criteria():
    decision = plan_by_rules(memory_of(QUESTION, {}, criteria=["the year of birth"]))
    assert queries(decision)[:2] == [QUESTION, "Marl Bridge"]
    assert queries(decision)[2].startswith("year birth")
    assert [item.text for item in decision.plan] == [QUESTION, "the year of birth"]


def test_each_listed_thing_gets_a_search():
    decision = plan_by_rules(memory_of("How do wind, solar and hydro compare?", {}))
    assert queries(decision)[1:] == ["wind", "solar", "hydro"]


def test_the_name_nearest_to_what_is_asked_is_followed_first():
    decision = choose_by_rules(memory_of(QUESTION, BRIDGE, actions=[searched(QUESTION)]))
    assert queries(decision)[0] == "Ines Dorn"


def test_a_lead_that_is_already_a_hit_is_read_without_a_search():
    hit = Hit(url="https://people.example/dorn", title="Ines Dorn")
    decision = choose_by_rules(memory_of(QUESTION, BRIDGE, actions=[searched(QUESTION, hit)]))
    assert [read.url for read in decision.batch.reads] == [hit.url]
    assert "Ines Dorn" not in queries(decision)


def test_enough_facts_stop_the_research():
    decision = choose_by_rules(memory_of("Who designed Marl Bridge?", BRIDGE))
    assert decision.done
    assert not decision.batch


def test_unread_hits_are_fetched_before_searching_again():
    hit = Hit(url="https://pumps.example/", title="pumps")
    decision = choose_by_rules(memory_of("heat pumps", {}, actions=[searched("heat pumps", hit)]))
    assert [read.url for read in decision.batch.reads] == [hit.url]


def test_with_nothing_new_to_try_there_is_no_action():
    decision = choose_by_rules(memory_of("heat pumps", {}, actions=[searched("heat pumps")]))
    assert not decision.batch
    assert not decision.done


def test_only_hits_about_a_name_are_worth_reading():
    hits = [Hit(url="a", title="Karl Dorn"), Hit(url="b", title="Ines Dorn (engineer)")]
    assert worth_reading(hits, "Ines Dorn") == hits[1:]
    assert worth_reading(hits, "") == hits


def test_a_reworded_query_is_a_repeat():
    assert repeats("the cost of heat pumps", ["Heat pump costs?"])
    assert not repeats("heat pump noise", ["Heat pump costs?"])
