"""Holds a draft to its persona's layout, whatever its writer did."""

from doggedly.core.persona import Persona
from doggedly.core.report import Section
from doggedly.core.writing.draft import Draft


def laid_out(draft: Draft, persona: Persona | None) -> Draft:
    if persona is None or persona.layout == "sections" or not draft.sections:
        return draft
    sentences = [sentence for section in draft.sections for sentence in section.sentences]
    if persona.layout == "bullets":
        heading = draft.sections[0].heading if draft.model else "Findings"
        bullets = Section(heading=heading, sentences=tuple(sentences), style="bullets")
        return draft.model_copy(update={"sections": (bullets,)})
    first = draft.sections[0].sentences
    summary = first if draft.model and len(draft.sections) > 1 else first[:1]
    findings = tuple(sentences[len(summary) :]) or summary
    sections = (
        Section(heading="Summary", sentences=summary),
        Section(heading="Findings", sentences=findings, style="bullets"),
    )
    return draft.model_copy(update={"sections": sections})
