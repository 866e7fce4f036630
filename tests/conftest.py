import os
from pathlib import Path

import pytest
from hypothesis import settings

import dlinkpred

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder with the real networks and the expected figures."""
    folder = os.environ.get("DLINKPRED_SHARED")
    if not folder:
        pytest.skip("DLINKPRED_SHARED is not set")
    return Path(folder)


def _fail_a_skip_in_ci(report):
    """CI installs every program and has all data, so a skip there is a test that was lost."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"no test may skip in CI. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))


@pytest.fixture
def fitted(monkeypatch):
    """The models that an evaluation fits, but not those that a method tries out on the way."""
    models, fit, depth = [], dlinkpred.Method.fit, [0]

    def recording(method, network):
        depth[0] += 1
        model = fit(method, network)
        depth[0] -= 1
        models.extend([model] * (not depth[0]))
        return model

    monkeypatch.setattr(dlinkpred.Method, "fit", recording)
    return models
