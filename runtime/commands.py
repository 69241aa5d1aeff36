"""What both command lines share: one message, and no traceback, for what the user can mend."""

import re
import sys
from typing import Any

import click

from gddne.runtime.errors import GddneError

TRAIN_EXTRA = {
    "torch",
    "h5py",
    "onnx",
    "av",
    "scipy",
    "matplotlib",
    "transformers",
    "huggingface_hub",
    "jinja2",
}
# torch, OpenCV and onnxruntime have no MemoryError.
OUT_OF_MEMORY = re.compile(r"out of memory|(can't|Failed to) allocate|bad_alloc")


class Commands(click.Group):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs["context_settings"] = {
            "help_option_names": ["-h", "--help"],
            "max_content_width": 100,
        }
        super().__init__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the pipeline's order

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GddneError as error:
            raise click.ClickException(str(error)) from None
        except ModuleNotFoundError as error:
            if error.name not in TRAIN_EXTRA:
                raise
            raise click.ClickException(
                f'this command needs {error.name}. In gddne\'s folder, run: pip install ".[train]"'
            ) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            remedy = "Mend that, then run the same command again."
            raise click.ClickException(f"{where}{error.strerror or error}. {remedy}") from None
        except Exception as error:
            if not (isinstance(error, MemoryError) or OUT_OF_MEMORY.search(str(error))):
                raise
            remedy = "Ask for a smaller size or batch, or fewer workers."
            raise click.ClickException(f"out of memory. {remedy}") from None
        except KeyboardInterrupt:
            click.echo("Stopped. The same command goes on from here.", err=True)
            sys.exit(130)
