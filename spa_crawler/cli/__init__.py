"""The command line. Each command is the `command` of a module here, imported only when it is run."""

import gc
import os
import signal
import sys
import traceback
from importlib import import_module
from typing import Any

import click

from spa_crawler.cli import messages
from spa_crawler.errors import CrawlerError

# Name: module, and its line in --help.
COMMANDS = {
    "demo": ("demo", "Serve the bundled sample app and crawl it."),
    "init": ("init", "Propose a rule set for a page."),
    "try": ("try_", "Show what a rule set makes of one page, and why."),
    "check": ("check", "Validate a rule set."),
    "crawl": ("crawl", "Crawl by a rule set, or map the links of a URL."),
    "status": ("status", "Show how a crawl is going, or how it went."),
    "retry": ("retry", "Fetch the pages that failed once more."),
    "export": ("export", "Write a crawl's records to further targets."),
    "report": ("report", "Write an HTML page about a crawl."),
    "record": ("record", "Save pages as fixtures."),
    "test": ("test", "Replay fixtures offline."),
    "login": ("login", "Sign in by hand and save the session."),
    "schema": ("schema", "Print the JSON Schema of rule sets."),
    "doctor": ("doctor", "Check the browser, or install one."),
}


class Commands(click.Group):
    """Loads commands late, and turns the ways that they end into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            raise click.NoSuchCommand(cmd_name, possibilities=COMMANDS, ctx=ctx)
        # Pydantic would search every installed package for plugins of its own.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
        gc.disable()  # What imports make lives to the end, so no collection, now or later, need look at it.
        try:
            command: click.Command = import_module(f"{__name__}.{COMMANDS[cmd_name][0]}").command
        finally:
            gc.freeze()
            gc.set_threshold(20_000)  # Pages in work would otherwise be looked over again and again.
            gc.enable()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        messages.configure()
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, click.Abort) as stop:
            messages.interrupted(str(stop))
            ctx.exit(messages.INTERRUPTED)
        except BrokenPipeError:
            # The reader has all that it wants. Python would complain when it flushes the pipe at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except CrawlerError as error:
            messages.error(str(error))
            ctx.exit(error.exit_code)
        except OSError as error:
            messages.error(f"{error.filename or 'Stopped by a system error'}: {error.strerror or error}")
            ctx.exit(1)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception:
            # A bug, ours or a plugin's. Its traceback too may hold a secret or a site's text.
            messages.error(traceback.format_exc().rstrip())
            ctx.exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="spa-crawler", message="%(package)s %(version)s")
def main() -> None:
    """Crawl JavaScript-heavy sites from a YAML rule set.

    Data goes to standard output and everything else to standard error.
    """
