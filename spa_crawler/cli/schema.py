import json

import click

from spa_crawler.rules import json_schema


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of rule sets, for an editor to complete and check them with."""
    click.echo(json.dumps(json_schema(), indent=2))
