from doggedly.core.evidence import Hit
from doggedly.core.sources.ranking import rank_hits

QUERY, QUESTION = "Skerry barrage output", "How much power does the Skerry barrage give?"
RELEVANT = Hit(url="https://b.org/", title="Skerry barrage", snippet="Its output is 240 MW.")


def others(snippet, count=7, title="A page"):
    return [Hit(url=f"https://a.org/{n}", title=title, snippet=snippet) for n in range(count)]


def test_a_relevant_hit_passes_those_that_are_off_topic():
    off_topic = others("The best pies are baked with butter.")
    ranking = rank_hits([*off_topic, RELEVANT], QUERY, QUESTION)
    assert ranking.hits == [RELEVANT, *off_topic]
    assert ranking.weak == tuple(hit.url for hit in off_topic)


def test_a_word_that_few_hits_have_counts_for_more():
    hits = [*others("The barrage has an output.", 2), *others("Skerry has a barrage.", 1)]
    hits += others("The output of a barrage varies.", 6)
    assert rank_hits(hits, QUERY, QUESTION).hits[0].snippet == "Skerry has a barrage."


def test_the_question_decides_between_hits_that_match_the_query_alike():
    hits = [*others("Skerry has seals.", 6), *others("Skerry: a barrage gives power.", 1)]
    assert rank_hits(hits, "Skerry", QUESTION).hits[-1].snippet == "Skerry has seals."


def test_the_backends_order_holds_where_words_tell_nothing():
    german = "Die Leistung des Kraftwerks ist hoch, und sie wird auch im Winter erreicht."
    for silent in (others(""), others(german), others("潮汐发电站的装机容量为二百四十兆瓦。")):
        assert rank_hits([*silent, RELEVANT], QUERY, QUESTION) == ([*silent, RELEVANT], ())
    unmatched = others("The plant makes 240 MW.")
    assert rank_hits(unmatched, QUERY, QUESTION) == (unmatched, ())
    assert rank_hits([], "", "") == ([], ())
