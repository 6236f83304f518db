from timeline_detection.kinds.table import detectors_of as detectors_of
