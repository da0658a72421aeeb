"""The alert rules on made-up series, by Prometheus's own checker."""

import re
import subprocess

import yaml

from servers import CONFIG, RULES, SOURCE, program

RULE_TESTS = CONFIG / "prometheus/gpu_selftest.rules.test.yml"
ALERTS = [
    rule for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"] if "alert" in rule
]


def test_the_example_configuration_is_valid():
    example = CONFIG / "prometheus/prometheus.yml"
    subprocess.run([program("promtool"), "check", "config", example], check=True)


def test_each_alert_fires_when_it_should_and_only_then():
    subprocess.run([program("promtool"), "test", "rules", RULE_TESTS], check=True)


def test_every_alert_is_seen_to_fire():
    tests = yaml.safe_load(RULE_TESTS.read_text())["tests"]
    checks = [check for test in tests for check in test.get("alert_rule_test", [])]
    fired = {check["alertname"] for check in checks if check.get("exp_alerts")}
    assert fired == {rule["alert"] for rule in ALERTS}


def test_every_alert_points_to_a_section_of_the_runbook():
    headings = re.findall(r"^## (\w+)$", (SOURCE / "docs/runbook.md").read_text(), re.MULTILINE)
    sections = {
        f"{{{{ $externalLabels.gpu_manual }}}}runbook.md#{heading.lower()}" for heading in headings
    }
    assert {rule["annotations"]["runbook"] for rule in ALERTS} == sections
