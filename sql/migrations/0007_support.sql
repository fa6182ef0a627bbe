-- `listed_as` held a buyer's e-mail address in lower case. It now holds their mailbox: without a
-- +tag, and at Gmail without dots. A domain in Unicode stays so, and searches try that spelling too.
UPDATE flashsale.claims c SET listed_as = mailboxes.mailbox
FROM (
    SELECT position, CASE
        WHEN parts[2] IN ('gmail.com', 'googlemail.com') THEN replace(untagged, '.', '') || '@gmail.com'
        ELSE untagged || '@' || parts[2] END AS mailbox
    FROM flashsale.claims,
        regexp_match(coalesce(listed_as, lower(buyer)), '^(.*)@([^@]*)$') AS parts,
        regexp_replace(parts[1], '^([^+]+)\+.*', '\1') AS untagged
    WHERE buyer LIKE '%@%'
) mailboxes
WHERE c.position = mailboxes.position AND mailbox <> coalesce(c.listed_as, c.buyer);

-- When a claim last stopped being live. Null if it never was, or ended before this migration.
ALTER TABLE flashsale.claims ADD ended_at timestamptz;

-- HyperLogLog sketches of erased buyers, as in `demand`. The report's count of distinct buyers
-- needs their overlap with those who were turned away, which their pseudonyms do not show.
CREATE TABLE flashsale.erased_buyers (
    sale integer NOT NULL REFERENCES flashsale.sales ON DELETE CASCADE,
    item integer NOT NULL,
    sketch bytea NOT NULL,
    CONSTRAINT erased_buyers_key PRIMARY KEY (sale, item)
);

-- Changes with every write of the definition, so that workers can cache a large one. It is random,
-- since a restored ledger would repeat a counter.
ALTER TABLE flashsale.sales ADD definition_tag uuid NOT NULL DEFAULT gen_random_uuid();

CREATE FUNCTION flashsale.renew_definition_tag() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.definition_tag = gen_random_uuid();
    RETURN NEW;
END $$;

CREATE TRIGGER renew_definition_tag BEFORE UPDATE OF definition ON flashsale.sales
FOR EACH ROW EXECUTE FUNCTION flashsale.renew_definition_tag();
