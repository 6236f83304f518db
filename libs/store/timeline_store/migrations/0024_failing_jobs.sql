-- Why a job's last attempt failed, and when it is tried again. It waits behind the tenant's other jobs meanwhile.
ALTER TABLE timeline.job_work ADD failure_code text, ADD failure_detail text, ADD retry_at timestamptz;

-- A brief job, such as the erasure of one event, does not wait for the tenant's long ones.
ALTER TABLE timeline.job_work ADD is_brief boolean NOT NULL DEFAULT false;

-- An erasure that was stuck has been tried every second. It starts afresh.
UPDATE timeline.job_work SET attempts = 0 WHERE kind = 'erasure';
