"""Live Scripts as notebooks."""

from __future__ import annotations

from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.jupyter import sections
from mgpu_kernel.runtime.catching import file_error
from mgpu_kernel.syntax.live import mlx, plain
from mgpu_kernel.syntax.live.blocks import Block, Prose
from mgpu_kernel.syntax.source import CODE_SUFFIXES, read_source

_FUNCTIONS_FIRST = "This cell defines the script's functions. Run it first."
_FUNCTIONS_MOVED = "The code that stood here is in the folded cell of functions."


def live_notebook(blocks: list[Block]) -> NotebookNode:
    """The functions go into one folded cell above the first code, so that the cells can be run in order."""
    cells, functions = [], []
    for block in sections.whole_statements(blocks):
        if isinstance(block, Prose):
            cells.append(v4.new_markdown_cell(block.markdown))
            if block.pictures:
                cells[-1]["attachments"] = {name: dict([each]) for name, each in block.pictures.items()}
            continue
        code, defined = sections.split_functions(block.text)
        functions += defined
        if code:
            cells.append(v4.new_code_cell(code, metadata={"section": block.section}))
        elif defined and cells and cells[-1]["cell_type"] == "markdown":
            cells[-1]["source"] += f"\n\n*{_FUNCTIONS_MOVED}*"
    if functions:
        first = next((at for at, cell in enumerate(cells) if cell["cell_type"] == "code"), len(cells))
        source = "\n\n".join([f"% {_FUNCTIONS_FIRST}", *functions])
        cells.insert(first, v4.new_code_cell(source, metadata={"jupyter": {"source_hidden": True}}))
    return v4.new_notebook(cells=cells, metadata={"kernelspec": sections.KERNEL})


def _read(source: Path) -> NotebookNode:
    if source.suffix == ".mlx":
        return live_notebook(mlx.blocks_of(source.read_bytes(), source.name))
    text = read_source(source).text
    return live_notebook(plain.blocks_of(text)) if plain.is_live(text) else sections.to_notebook(text)


def convert(source: Path, target: Path | None) -> Path:
    """Write a file as a new notebook, and give its path. No file is overwritten."""
    if source.suffix not in CODE_SUFFIXES:
        raise MatlabError("mgpu:convert", f"{source} is neither an .mlx nor an .m file.")
    target = target or source.with_suffix(".ipynb")
    try:
        text = nbformat.writes(_read(source))
        with target.open("x", encoding="utf-8") as file:
            file.write(text + "\n")
    except FileExistsError:
        raise MatlabError("mgpu:convert", f"{target} exists. Remove it, or name another with -o.") from None
    except OSError as failure:
        raise file_error("mgpu:convert", failure) from None
    return target
