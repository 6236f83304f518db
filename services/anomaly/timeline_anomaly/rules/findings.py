from timeline_detection.findings import Findings as Findings
