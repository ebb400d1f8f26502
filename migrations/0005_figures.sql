CREATE TABLE `hourly_figures` (
	`hour` integer PRIMARY KEY NOT NULL,
	`figures` text NOT NULL
);
--> statement-breakpoint
ALTER TABLE `cases` ADD `figures` text;--> statement-breakpoint
CREATE INDEX `uncounted_cases` ON `cases` (`created_at`) WHERE figures is null;