"""All routes about anomalies. Those with a fixed name come before `/{id}`."""

from timeline_query.anomaly import alerts, baselines, rules

routes = [*rules.routes, *baselines.routes, *alerts.routes]
