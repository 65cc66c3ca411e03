"""What a hover says, before it is written as Markdown or as plain text."""

from dataclasses import dataclass

from graticule_ide import markdown


@dataclass(frozen=True, slots=True)
class Page:
    heading: str  # source text
    lines: tuple[str, ...] = ()
    documentation: str = ""

    @property
    def markdown(self) -> str:
        facts = "  \n".join(map(markdown.plain, self.lines))
        parts = (markdown.code_block(self.heading), facts, markdown.plain(self.documentation))
        return "\n\n".join(filter(None, parts))

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, (self.heading, "\n".join(self.lines), self.documentation)))
