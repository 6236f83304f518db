-- Only replicas of version 0.1.0 read this view. The tallies' position is in eventing.consumer_checkpoints.
DROP VIEW timeline.audit_tallied;
