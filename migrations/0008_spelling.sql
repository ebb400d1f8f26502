ALTER TABLE `cases` ADD `spelling` integer DEFAULT 1 NOT NULL;--> statement-breakpoint
CREATE INDEX `cases_by_spelling` ON `cases` (`spelling`,`created_at`);