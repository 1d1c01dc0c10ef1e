import pytest

from doggedly.core.errors import DoggedlyError
from tests.readers.office.files import blocks, read


def paper(body, preamble=""):
    source = f"\\documentclass{{article}}\n{preamble}\n\\begin{{document}}\n{body}\n"
    return read(f"{source}\\end{{document}}\nA discarded draft.".encode())


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("It is 81\\% % not 94\\%\nright.", "It is 81% right."),
        ("It is \\begin{comment}94\\end{comment}81.", "It is 81."),
        ("It is \\iffalse 94 \\ifx a b\\fi 95\\else 81\\fi.", "It is 81."),
        (r"\newif\ifdraft\draftfalse It is \ifdraft 94\else 81\fi.", "It is 81."),
        (r"\newcommand{\share}[2][81]{#1.#2\%}It is \share{2}.", "It is 81.2%."),
        (r"\let\ifold\iffalse It is \ifold 94\fi 81.", "It is 81."),
        (r"\excludecomment{old}It is \begin{old}94\end{old}81.", r"It is 81."),
        (r"It is \ifwide 94\else 81\fi", r"It is \ifwide 94\else 81\fi"),
        (r"\def\aside#1{}It is \aside{94}81.", "It is 81."),
        (r"It is \sout{94} \textcolor{red}{\textbf{81}}.", "It is [struck out: 94] 81."),
        (r"Caf\'e na\"{\i}ve, 3--5~m, \$4 \& more", "Café naïve, 3–5 m, $4 & more"),
        (r"$2\times10^{-5}$ and 10$^5$ and $25\,\mu$g", "2×10^-5 and 10^5 and 25 μg"),
        (r"$1\frac12$ and $\frac{a+b}{2}$ and ${a \over b}$", "1 1/2 and (a+b)/2 and a/b"),
        (r"$x^{n+1}_i \leq \sqrt{2}$ at $20^\circ$C", "x^(n+1)_i ≤√2 at 20°C"),
        (r"\SI{25}{\micro\gram} of \unknown{1}{2}", r"25 microgram of \unknown {1}{2}"),
        (
            r"See \cite[p.~3]{lee}, \url{https://example.org/a%20b}",
            "See [lee], https://example.org/a%20b",
        ),
        (r"\SIrange{1}{5}{\kilo\meter}, \textless 3", "1 to 5 kilometer, <3"),
        (r"A \ding{51} B \ding{55} C \checkmark", "A ✓ B ✗ C ✓"),
        (r"$\cancel{5} 6$", "[struck out: 5] 6"),
        (r"\begin{description}\item[Rent] Due.\end{description}", "- Rent: Due."),
        (r"\begin{frame}[t]{Sales}\only<2->{Up 5\%}\end{frame}", "# Sales\n\nUp 5%"),
        (r"\toprule\noalign{}It is 81.", "It is 81."),
        (r"Type \verb|5 % 2|.", "Type `5 % 2`."),
        ("\\begin{lstlisting}[language=C]\na = 5 % 2;\n\\end{lstlisting}", "```\na = 5 % 2;\n```"),
        (r"\input{results}", "[results is another file, and was not read.]"),
        ("\\begin{a}{" * 30 + "It is 81.", "It is 81."),
    ],
)
def test_it_reads_as_it_is_typeset(source, text):
    assert paper(source).text == text


def test_a_page_that_shows_a_tex_file_is_a_page():
    assert read(b"<html><p>It is 5% or 6%.</p></html>", "paper.tex").text == "It is 5% or 6%."


def test_the_title_sections_lists_and_notes():
    document = paper(
        r"""\maketitle\section{Method}\label{method}
        \begin{enumerate}\item Weigh.\footnote{Twice.} \item Sort.\end{enumerate}
        \subsection*{Limits} None.""",
        r"\title{Sorting\\ parcels}\date{March 3, 2026}"
        r"\author{Ann Lee$^1$, Bo Li\\Hill College \and Cy Wu\thanks{Paid.}}",
    )
    assert (document.title, document.published) == ("Sorting parcels", "2026-03-03")
    assert document.authors == ("Ann Lee", "Bo Li", "Cy Wu")
    assert blocks(document) == [
        "# Sorting parcels",
        "## Method",
        "1. Weigh.[1]",
        "[1] Twice.",
        "2. Sort.",
        "### Limits",
        "None.",
    ]


def test_a_table_keeps_its_caption_and_merged_cells():
    document = paper(r"""\begin{table}[h]\centering\begin{tabular}{lrr}\toprule
        & \multicolumn{2}{c}{Vans} \\ \cmidrule(lr){2-3} Site & May & June \\[2pt] \midrule
        \multirow{2}{*}{North} & 4 & $-1$ \\ & & 6 \\ \bottomrule
        \end{tabular}\caption{The fleet}\end{table}""")
    assert blocks(document) == [
        "Table: The fleet",
        "| Site | Vans May | Vans June |\n| --- | --- | --- |\n"
        "| North | 4 | -1 |\n| North |  | 6 |",
    ]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (r"\def\a{\b\b\b}\def\b{\a\a\a}\a", "expand without end"),
        (r"\def\a{a", "never closed"),
        ("{" * 5000 + "a", "nested too deeply"),
    ],
    ids=["macros", "brace", "depth"],
)
def test_refusals_name_their_cause(source, cause):
    with pytest.raises(DoggedlyError, match=cause):
        paper(source)


def test_a_source_that_never_ends_says_so():
    assert blocks(read(rb"\begin{document}It is 8")) == [
        "It is 8",
        "[The file may be cut short here.]",
    ]
