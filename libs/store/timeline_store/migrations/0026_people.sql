-- The people who have used a tenant with a role: their name, and which members stood for them when they last did.
CREATE TABLE timeline.people (
    tenant_id text COLLATE "C" NOT NULL,
    id        text COLLATE "C" NOT NULL DEFAULT gen_random_uuid(),
    subject   text COLLATE "C" NOT NULL,
    name      text,
    marks     text[] NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE UNIQUE INDEX people_by_subject ON timeline.people (tenant_id, subject) WHERE subject <> '[REDACTED]';

-- Its one row says since when people are noted. Of a subject from before then, nobody knows which member it was.
CREATE TABLE timeline.people_noted AS SELECT now() AS since;
