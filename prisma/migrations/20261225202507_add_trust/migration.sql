-- CreateEnum
CREATE TYPE "Trust" AS ENUM ('trusted', 'untrusted');

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "baseTrust" "Trust" NOT NULL DEFAULT 'trusted',
ADD COLUMN     "trust" "Trust" NOT NULL DEFAULT 'trusted';
