-- AlterTable
ALTER TABLE "Task" DROP COLUMN "ability";
