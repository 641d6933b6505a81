"""A pytest plugin that writes down how each file fared, for `canontra test`."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import pytest


def pytest_configure(config: pytest.Config) -> None:
    # The tests get the environment as it was, so xdist's workers and a pytest that a test starts do not report.
    for name in ("PYTEST_PLUGINS", "PYTHONPATH"):
        _, _, own = os.environ.pop(name, "").partition("," if name == "PYTEST_PLUGINS" else os.pathsep)
        if own:
            os.environ[name] = own
    config.pluginmanager.register(Reporter(config.rootpath))


class Reporter:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.is_whole = True
        self.unfinished: set[str] = set()
        self.outcomes: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def count(self, node: str, outcome: str) -> None:
        self.outcomes[node.partition("::")[0]][outcome] += 1

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.count(report.nodeid, report.outcome)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.unfinished.update(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self.unfinished.update(ids)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self.count(report.nodeid, report.outcome)
        if report.when == "teardown":
            self.unfinished.discard(report.nodeid)

    def pytest_keyboard_interrupt(self) -> None:
        self.is_whole = False

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        for node in self.unfinished:
            self.count(node, "unfinished")
        files = [{"path": str(self.root / name), **counts} for name, counts in self.outcomes.items()]
        is_narrowed = any(session.config.getoption(name, False) for name in ("lf", "stepwise", "testmon"))
        report = {
            "files": files,
            "interpreter": sys.prefix,
            "is_whole": self.is_whole,
            "is_narrowed": is_narrowed,
        }
        Path(__file__).with_name("report.json").write_text(json.dumps(report), encoding="utf-8")
