"""Detection with no I/O: what the rules make of events, and how their alerts are worded.

`kinds` has the kinds of rule, each a `detector`. `index` finds those that an event meets, `bursts` and `baselines` are
what they remember in the `state`, and `findings` is what they report. `sigma` compiles Sigma, and `defaults` and
`packs` hold the rules that Timeline comes with. The anomaly service runs all this, a page of events at a time.
"""
