from pathlib import Path

import pytest

from spa_crawler.testing import Suite

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["shop", "search", "open-rows", "setup"])
async def test_the_sample_app_renders_from_its_recording(name):
    suite = Suite(ROOT / "configs" / f"{name}.yaml", ROOT / "fixtures")
    result = await suite.render(suite.cases[-1])
    assert result.differences == [] and result.reading.found.records
