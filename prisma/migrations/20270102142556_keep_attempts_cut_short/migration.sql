-- AlterTable
ALTER TABLE "Attempt" ADD COLUMN     "isKept" BOOLEAN NOT NULL DEFAULT false;
