-- AlterTable
ALTER TABLE "Night" DROP COLUMN "firstBase",
ADD COLUMN     "base" TEXT;
