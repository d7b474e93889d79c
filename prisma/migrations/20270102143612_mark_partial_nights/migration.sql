-- AlterTable
ALTER TABLE "Point" ADD COLUMN     "isPartial" BOOLEAN NOT NULL DEFAULT false;

-- Earlier nights did not record why they left cases out, so any that did counts as partial.
UPDATE "Point" SET "isPartial" = true WHERE "notRun" <> '';
