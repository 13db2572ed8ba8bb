import click

from spa_crawler.cli import messages, options
from spa_crawler.report.wording import count
from spa_crawler.rules import import_object


@click.command("check")
@options.config
@options.overrides
def command(config: str, overrides: tuple[str, ...]) -> None:
    """Validate the rule set in CONFIG, with its start files, plugins and callbacks. No request is sent."""
    rules = options.load_rules(config, overrides)
    for name in (*rules.plugins, *(rule.callback for rule in rules.rules)):
        if isinstance(name, str):
            import_object(name, rules.folder)
    starts = rules.survey.count
    messages.say(f"{config} is valid: {count(starts, 'start URL')}, {count(len(rules.rules), 'rule')}.")
