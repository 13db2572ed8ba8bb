BEGIN TRANSACTION;
CREATE TABLE "item" ("v" /* spa-crawler 1 */ TEXT NULL, "_url" /* spa-crawler 1 */ TEXT NULL, "_rule" /* spa-crawler 1 */ TEXT NULL, "_warnings" /* spa-crawler 1 */ TEXT NULL, "_rule_set" /* spa-crawler 1 */ TEXT NULL, "_record_id" /* spa-crawler 1 */ TEXT NULL, UNIQUE (_rule_set, _record_id));
INSERT INTO "item" VALUES('old','https://shop.example/','item',NULL,'shop@shop.example','item-old');
COMMIT;
