"""What LaTeX's common commands take as arguments, and the characters that they stand for."""

from functools import lru_cache

from pylatexenc import latex2text

# The arguments that commands take: "*" a star, "[" an optional one, and "{" a required one.
_SILENT = {
    "": """center centering noindent indent raggedright raggedleft maketitle tableofcontents newpage
        clearpage appendix hline hfill vfill smallskip medskip bigskip protect relax xspace boldmath
        tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge bf it em rm sc sf
        tt sl cal bfseries itshape scshape ttfamily rmfamily sffamily normalfont selectfont left
        right big Big bigg Bigg bigl bigr Bigl Bigr displaystyle textstyle nonumber notag limits
        makeatletter makeatother endhead endfirsthead endfoot endlastfoot newblock sloppy unskip
        begingroup endgroup bgroup egroup onecolumn FloatBarrier allowbreak strut
        cleardoublepage ContinuedFloat pause onslide negthinspace negthickspace - / !""",
    "[": "toprule midrule bottomrule addlinespace footnotemark pagebreak nopagebreak",
    "*[{": """label index vspace hspace includegraphics color rowcolor cellcolor cline pagestyle
        thispagestyle bibliography bibliographystyle phantom hphantom vphantom captionsetup todo
        noalign mspace excludecomment pagenumbering newlength shorttitle shortauthors
        documentclass usepackage nocite deleted inst orcidID orcid authorrunning titlerunning""",
    "[{{": "setlength addtolength setcounter addtocounter rule fontsize markboth",
    "*{[{[": "newtheorem DeclareMathOperator",
    "{{{": "addcontentsline definecolor specialrule",
    "*{[[{{": "newenvironment renewenvironment",
}
# These show their last argument.
_WRAPPERS = {
    "{": """textbf textit emph texttt textsc textsf textrm textsl textnormal underline uline mbox
        text mathrm mathbf mathit mathsf mathtt mathcal mathbb mathfrak mathscr mathds boxed
        boldsymbol bm fbox centerline hl alert only uncover visible
        affiliation institute email keywords""",
    "*[[{": "operatorname makecell makebox shortstack thead added hyperref",
    "[{{": "textcolor colorbox scalebox rotatebox parbox raisebox adjustbox href",
    "*{{{": "resizebox",
    "{{{": "multicolumn",
    "[{[{[{": "multirow",
}
_OTHERS = {
    "*[{": """part chapter section subsection subsubsection paragraph subparagraph caption title
        author date footnote thanks bibitem sqrt frametitle ref eqref autoref cref Cref pageref""",
    "{": "textsuperscript textsubscript url input include ensuremath abstract ding",
    "*{": """' ` ^ " ~ = . u v H c d b r k hat bar tilde vec dot ddot overline widehat widetilde""",
    "{{": "frac dfrac tfrac nicefrac sfrac binom",
    "*[[{": "cite citep citet citealp citealt citeauthor parencite textcite autocite",
    "[{{": "replaced",
    "*{[{": "captionof",
    "[": "item",
    "*[": "\\",
}
_ENVIRONMENTS = {
    "{": "alignat alignat*",
    "[{": "tabular longtable array subtable subfigure thebibliography multicols adjustbox",
    "{[{": "tabular* tabularx tabulary",
    "[[[{": "minipage",
    "[{[{": "wrapfigure wraptable",
    "[": "table table* figure figure* algorithm algorithmic itemize enumerate description frame",
}


def _names(table: dict[str, str]) -> dict[str, str]:
    return {name: arguments for arguments, names in table.items() for name in names.split()}


SILENT, WRAPPERS = _names(_SILENT), _names(_WRAPPERS)
STRIKES = _names({"{": "sout st cancel xout"})
COMMANDS, ENVIRONMENTS = SILENT | WRAPPERS | STRIKES | _names(_OTHERS), _names(_ENVIRONMENTS)
_SYMBOLS = {"LaTeX": "LaTeX", "TeX": "TeX", "cmark": "✓", "xmark": "✗", "pounds": "£", "euro": "€"}
_SYMBOLS |= dict.fromkeys(["newline", "linebreak", "thinspace", "\\", "\n"], " ")
_SYMBOLS |= {sign: sign for sign in "%{}&#$_"} | {"today": "", "|": "‖"}
_SYMBOLS |= {"textless": "<", "textgreater": ">", "textminus": "−", "checkmark": "✓", "S": "§"}


@lru_cache(maxsize=4096)
def symbol(name: str, letters: str = "") -> str:
    """Gives a command's character, or `letters` with its accent. An unknown one stays as it is."""
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    if name == "ding" and letters.isdecimal():  # the font's order is that of Unicode
        return chr(0x2700 + int(letters[:3]) - 32)
    spec = latex2text.get_default_latex_context_db().get_macro_spec(name)
    template = spec and spec.simplify_repl
    if letters and not (callable(template) and letters.isalnum()):
        return f"{name}({letters})"
    if letters:
        return str(latex2text.LatexNodes2Text().latex_to_text(f"\\{name}{{{letters}}}"))
    is_character = isinstance(template, str) and template and "%" not in template
    return str(template) if is_character else f"\\{name} "
