from doggedly.core.evidence import Document
from doggedly.core.extractive.quoting import REPORT_WORDS, compose, pick_findings
from doggedly.core.run.steps import PromptContext
from doggedly.core.text.passages import split_document
from tests.core.pages import excerpt, memory_of

MANUAL = """# kettle.boil(litres)

Heat the water in the kettle until it boils.

To descale the kettle, boil it with vinegar:

```
kettle.boil(vinegar)
```

# kettle.pour()

Tilt the kettle over a cup. The spout must be open. This keeps the handle from overheating."""
BRIDGE = {
    "Marl Bridge": "Marl Bridge is a steel bridge in Tessin. It was designed by Ines Dorn.",
    "Ines Dorn": "Ines Dorn was an engineer. She was born in Östra Vik in 1901.",
}


def quotes(draft):
    return [sentence.text for section in draft.sections for sentence in section.sentences]


def test_a_sentence_brings_the_code_that_it_introduces():
    best = pick_findings(Document(text=MANUAL), ["How do I descale the kettle?"])[0]
    assert best.claim.startswith("To descale")
    assert best.claim.endswith("kettle.boil(vinegar)\n```")
    assert MANUAL[best.start : best.end] == best.claim


def test_a_sentence_brings_the_one_that_it_leans_on():
    best = pick_findings(Document(text=MANUAL), ["handle overheating"])[0]
    assert best.claim == "The spout must be open. This keeps the handle from overheating."


def test_quotes_are_grouped_under_their_heading_with_its_opening():
    draft = compose(memory_of("How do I descale the kettle?", {"Kettles": MANUAL}))
    assert draft.answer.startswith("To descale")
    assert draft.sections[0].heading == "kettle.boil(litres)"
    assert quotes(draft)[0] == "Heat the water in the kettle until it boils."


def test_an_answer_can_be_a_chain_of_quotes():
    draft = compose(memory_of("Where was the designer of Marl Bridge born?", BRIDGE))
    assert "designed by Ines Dorn" in draft.answer
    assert "born in Östra Vik" in draft.answer
    assert len(draft.answer_fact_ids) == 2


def test_a_page_about_something_similar_is_no_answer():
    draft = compose(memory_of("Who designed the steel Holt Bridge?", BRIDGE))
    assert draft.answer is None
    assert "Nothing was found about Holt Bridge." in draft.gaps


def test_a_page_about_the_right_thing_that_is_silent_on_what_is_asked_is_no_answer():
    assert compose(memory_of("What is the toll on Marl Bridge?", BRIDGE)).answer is None


def test_another_kind_of_the_same_thing_is_no_answer():
    policy = {"Leave": "Employees get 25 days of paid leave. Parental leave lasts 16 weeks."}
    draft = compose(memory_of("How many days of sick leave do employees get?", policy))
    assert draft.answer is None
    assert "Nothing was found about sick leave." in draft.gaps


def test_a_comparison_is_answered_with_a_quote_about_each_thing():
    pages = BRIDGE | {"Holt Bridge": "Holt Bridge is a stone bridge of 1850."}
    draft = compose(memory_of("Is Holt Bridge older than Marl Bridge?", pages))
    assert "stone bridge" in draft.answer
    assert "Marl Bridge" in draft.answer or "Ines Dorn" in draft.answer


def test_nothing_is_quoted_for_an_unrelated_question():
    draft = compose(memory_of("Which cup final had the most goals?", {"Kettles": MANUAL}))
    assert (draft.answer, draft.sections) == (None, ())


def test_criteria_are_met_only_with_a_quote():
    memory = memory_of(
        "Who designed Marl Bridge?",
        BRIDGE,
        criteria=["Where Ines Dorn was born", "The toll for lorries"],
        constraints=["No blogs"],
    )
    born, toll, blogs = compose(memory).criteria
    assert (born.met, toll.met, blogs.met) == (True, False, False)
    assert "Östra Vik" in next(fact.quote for fact in memory.facts if fact.id == born.fact_ids[0])


def test_a_direction_adds_its_own_quotes():
    question, pages = "How do I descale it?", {"Manual": MANUAL}
    plain = compose(memory_of(question, pages))
    directed = compose(memory_of(question, pages, brief=PromptContext(directions=("the spout",))))
    assert "spout" not in " ".join(quotes(plain))
    assert "spout" in " ".join(quotes(directed))


def test_the_report_keeps_to_its_length_and_says_a_copy_once():
    def page(n):
        return " ".join(
            f"Tidal power at site a{n}{i} uses turbine b{n}{i} and cable c{n}{i}."
            for i in range(10)
        )

    pages = {"Copy": page(0)} | {f"Page {n}": page(n) for n in range(6)}
    said = quotes(compose(memory_of("tidal power", pages)))
    assert len(said) == len(set(said))
    assert REPORT_WORDS - 20 < len(" ".join(said).split()) <= REPORT_WORDS


def test_an_excerpt_has_the_best_sentence_and_its_heading():
    filler = "\n\n".join(f"# Part {n}\n\nNothing of note happens in this part." for n in range(200))
    page = split_document(Document(text=f"{filler}\n\n{MANUAL}"))
    shown = excerpt(page, "descale", 400)
    text = [page.sentence(index) for index in shown]
    assert "kettle.boil(litres)" in text
    assert "To descale the kettle, boil it with vinegar:" in text
    assert sum(map(len, text)) <= 400


def test_each_of_several_questions_needs_its_own_answer():
    pages = {"Ferry": "A return ticket on the Quillby ferry costs 12 crowns. Dogs travel free."}
    asked = "What does a return ticket on the Quillby ferry cost?"

    assert compose(memory_of(f"{asked} Who steers?", pages)).unanswered == ("Who steers?",)
    assert compose(memory_of(f"{asked} Do dogs travel?", pages)).unanswered == ()
