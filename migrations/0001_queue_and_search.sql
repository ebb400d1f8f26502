CREATE TABLE `case_words` (
	`word` text NOT NULL,
	`created_at` integer NOT NULL,
	`search_key` integer NOT NULL,
	PRIMARY KEY(`word`, `created_at`, `search_key`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `case_words_by_case` ON `case_words` (`search_key`);--> statement-breakpoint
CREATE TABLE `people` (
	`key` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`role` text NOT NULL,
	`signed_in_at` integer NOT NULL,
	`revocations` integer DEFAULT 0 NOT NULL,
	`revoked_at` integer,
	`revoked_by` text
);
--> statement-breakpoint
ALTER TABLE `cases` ADD `waiting_since` integer;--> statement-breakpoint
ALTER TABLE `cases` ADD `assignee` text;--> statement-breakpoint
ALTER TABLE `cases` ADD `assignee_key` text;--> statement-breakpoint
ALTER TABLE `cases` ADD `search_key` integer;--> statement-breakpoint
CREATE INDEX `cases_by_activity` ON `cases` (`status`,`updated_at`,`id`);--> statement-breakpoint
CREATE INDEX `cases_by_wait` ON `cases` (`waiting_since`,`id`) WHERE waiting_since is not null;--> statement-breakpoint
CREATE INDEX `cases_by_assignee` ON `cases` (`assignee_key`) WHERE assignee_key is not null;--> statement-breakpoint
-- This is a first guess at each wait. The case itself corrects it when it is next woken.
UPDATE `cases` SET `waiting_since` = `updated_at` WHERE `status` = 'handed_off' OR `pending_approvals` > 0;--> statement-breakpoint
-- The sweep wakes a case that is past its `wake_at`, and a woken case indexes itself. So the cases that are
-- stored already become searchable at one a second, the open ones first.
UPDATE `cases` SET `wake_at` = min(coalesce(`cases`.`wake_at`, `turn`.`at`), `turn`.`at`)
FROM (
	SELECT `id`, 1000 * (unixepoch() + row_number() OVER (ORDER BY `waiting_since` IS NULL, `status` = 'closed', `updated_at` DESC)) AS `at`
	FROM `cases`
) AS `turn`
WHERE `turn`.`id` = `cases`.`id`;
