import click

from spa_crawler.cli import messages, options, running
from spa_crawler.fetchers.browser.signin import save_session

# A CAPTCHA or a QR code is an image, and every page that the user goes through counts as a redirect.
_FOR_A_PERSON = ("browser.block=false", "redirects=1000")


@click.command("login")
@options.config
@options.overrides
def command(config: str, overrides: tuple[str, ...]) -> None:
    """Open a visible browser, wait for you to sign in, and save the session to the rule set's `login.state`."""
    path = running.run(save_session(options.load_rules(config, [*overrides, *_FOR_A_PERSON])), "Nothing was saved.")
    messages.say(f"Saved the session to {path}. It is as good as your password: keep it out of version control.")
