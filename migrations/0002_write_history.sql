ALTER TABLE `claims` ADD `state` text DEFAULT 'done' NOT NULL;--> statement-breakpoint
ALTER TABLE `claims` ADD `seq` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `claims` ADD `changed_at` integer;--> statement-breakpoint
ALTER TABLE `claims` ADD `subject` text;--> statement-breakpoint
ALTER TABLE `claims` ADD `is_shared` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `claims` ADD `tool` text;--> statement-breakpoint
ALTER TABLE `claims` ADD `write_values` text;--> statement-breakpoint
ALTER TABLE `claims` ADD `decided` text;--> statement-breakpoint
ALTER TABLE `claims` ADD `held_by` text;--> statement-breakpoint
CREATE INDEX `shared_claims_by_subject` ON `claims` (`subject`,`customer_id`) WHERE is_shared;--> statement-breakpoint
CREATE INDEX `claims_by_state` ON `claims` (`state`,`at`);--> statement-breakpoint
ALTER TABLE `rules` ADD `is_note` integer DEFAULT false NOT NULL;--> statement-breakpoint
UPDATE `claims` SET `state` = 'unknown' WHERE `key` NOT LIKE 'waiting:%' AND `case_id` IN (SELECT `id` FROM `cases` WHERE `pending_approvals` > 0);--> statement-breakpoint
UPDATE OR REPLACE `claims` SET `state` = 'waiting', `id` = substr(`id`, 9), `key` = substr(`key`, 9) WHERE `key` LIKE 'waiting:%';--> statement-breakpoint
UPDATE `cases` SET `wake_at` = 0 WHERE `id` IN (SELECT `case_id` FROM `claims` WHERE `state` != 'done');--> statement-breakpoint
UPDATE `rules` SET `proposal` = '{"state":"none"}' WHERE `proposal` ->> 'reason' = 'The model found no write that this rule restricts.';
