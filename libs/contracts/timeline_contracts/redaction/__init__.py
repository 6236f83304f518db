"""The one redactor, which the SDK, the formats and the server share. It needs none of the server's packages.

`names` says what a key or a variable holds, `texts` finds secrets in a text, and `values` walks JSON with both.
`events` adds a tenant's own paths, `bodies` handles bytes that may be no JSON, and `repeats` compares two events
across redaction. `settings` is the wire model.
"""
