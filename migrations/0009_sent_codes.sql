CREATE TABLE `sent_codes` (
	`id` text PRIMARY KEY NOT NULL,
	`address` text NOT NULL,
	`customer` text,
	`at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `sent_codes_by_address` ON `sent_codes` (`address`,`at`);--> statement-breakpoint
CREATE INDEX `sent_codes_by_customer` ON `sent_codes` (`customer`,`at`);--> statement-breakpoint
CREATE INDEX `sent_codes_by_time` ON `sent_codes` (`at`);