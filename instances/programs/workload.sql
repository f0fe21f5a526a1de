-- Many parts of SQLite, with results that depend on no clock and no random number.
PRAGMA foreign_keys = ON;
CREATE TABLE owner(id INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE, born TEXT);
CREATE TABLE item(
    id INTEGER PRIMARY KEY, owner REFERENCES owner ON DELETE CASCADE, price REAL CHECK(price >= 0),
    tags TEXT, data BLOB, cents AS (CAST(price * 100 AS INTEGER)));
CREATE TABLE audit(what TEXT, item INTEGER, times INTEGER DEFAULT 1, PRIMARY KEY(what, item)) WITHOUT ROWID;
CREATE TRIGGER repriced AFTER UPDATE OF price ON item BEGIN
    INSERT INTO audit(what, item) VALUES('price', new.id % 50) ON CONFLICT DO UPDATE SET times = times + 1;
END;

BEGIN;
WITH RECURSIVE n(i) AS (VALUES(1) UNION ALL SELECT i + 1 FROM n WHERE i < 300)
INSERT INTO owner SELECT i, printf('%s-%04x', char(65 + i % 26), i * 7919), date('1950-01-01', i * 53 || ' days') FROM n;
WITH RECURSIVE n(i, x) AS (VALUES(1, 1) UNION ALL SELECT i + 1, x * 48271 % 2147483647 FROM n WHERE i < 20000)
INSERT INTO item(owner, price, tags, data)
SELECT 1 + x % 300, x % 4000 / 4.0, json_object('size', x % 7, 'list', json_array(i, x % 100)), zeroblob(x % 900) FROM n;
CREATE INDEX by_owner ON item(owner, price DESC);
CREATE INDEX by_size ON item(tags ->> 'size') WHERE price > 500;
COMMIT;
ANALYZE;

SELECT name, count(*), sum(cents), max(price), avg(length(data)) FROM owner JOIN item ON item.owner = owner.id
GROUP BY name HAVING count(*) > 75 ORDER BY 3 DESC;
SELECT id, rank() OVER w, sum(price) OVER (w ROWS 3 PRECEDING), lag(id) OVER w, ntile(4) OVER w FROM item
WHERE owner < 4 WINDOW w AS (PARTITION BY owner ORDER BY price, id);
SELECT tags ->> 'size', count(DISTINCT value), total(value) FROM item, json_each(tags, '$.list') WHERE price > 500 GROUP BY 1;
SELECT json_patch(json_set(tags, '$.list[#]', price), '{"size":null}'), hex(jsonb(tags)) FROM item WHERE id % 1999 = 0;
SELECT strftime('%Y %j %w', born), julianday(born), upper(name), replace(name, '-', '+'), instr(name, 'f') FROM owner
WHERE name LIKE 'k-%' OR name GLOB '[XY]*[0-3]';
SELECT o.id, i.id FROM owner o FULL JOIN (SELECT * FROM item WHERE price > 998) i ON i.owner = o.id + 280
WHERE o.id IS NULL OR o.id < 22 ORDER BY 1, 2;
SELECT owner FROM item WHERE price < 5 INTERSECT SELECT owner FROM item WHERE price > 990
EXCEPT SELECT id FROM owner WHERE EXISTS (SELECT 1 FROM item WHERE owner = owner.id AND cents IN (25, 50));

SAVEPOINT trial;
UPDATE item SET price = price * 2, data = substr(data || tags, 100) WHERE id % 3 = 0;
DELETE FROM owner WHERE id % 5 = 0;
SELECT count(*), sum(price), sum(length(data)) FROM item;
SELECT group_concat(times, ' ' ORDER BY item) FROM audit;
ROLLBACK TO trial;
RELEASE trial;
CREATE VIEW dear AS SELECT owner, price FROM item WHERE price BETWEEN 900 AND 901;
ALTER TABLE item RENAME COLUMN price TO cost;
ALTER TABLE owner ADD COLUMN rich DEFAULT 0;
UPDATE owner SET rich = cost FROM item WHERE item.id = owner.id AND owner.id < 9 RETURNING name, quote(rich);
DELETE FROM item WHERE id % 2;
VACUUM;
REINDEX;
SELECT * FROM dear ORDER BY 1, 2;
SELECT sql FROM sqlite_schema ORDER BY name;
PRAGMA integrity_check;
