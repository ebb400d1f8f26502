DROP INDEX `article_gaps_by_time`;--> statement-breakpoint
ALTER TABLE `article_gaps` ADD `question` text DEFAULT '' NOT NULL;--> statement-breakpoint
ALTER TABLE `article_gaps` ADD `question_topic` text;--> statement-breakpoint
ALTER TABLE `article_gaps` ADD `is_answered` integer DEFAULT false NOT NULL;--> statement-breakpoint
CREATE INDEX `open_gaps_by_time` ON `article_gaps` (`at`) WHERE not is_answered;--> statement-breakpoint
CREATE INDEX `answers_by_topic` ON `article_gaps` (`topic`,`at`) WHERE is_answered;--> statement-breakpoint
ALTER TABLE `cases` ADD `handoff_kind` text;--> statement-breakpoint
ALTER TABLE `article_gaps` DROP COLUMN `offered`;
