-- AlterTable
ALTER TABLE "Job" ADD COLUMN     "twin" TEXT;

-- AlterTable
ALTER TABLE "KnownResult" ADD COLUMN     "dispatched" JSONB NOT NULL DEFAULT '[]';
