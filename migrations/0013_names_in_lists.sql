ALTER TABLE `cases` ADD `customer_name` text;--> statement-breakpoint
ALTER TABLE `cases` ADD `channel` text;