-- AlterTable
ALTER TABLE "Attempt" ADD COLUMN     "logRemoved" BOOLEAN NOT NULL DEFAULT false;

-- CreateTable
CREATE TABLE "CaseListUse" (
    "attemptId" TEXT NOT NULL,
    "hash" TEXT NOT NULL,

    CONSTRAINT "CaseListUse_pkey" PRIMARY KEY ("attemptId","hash")
);

-- CreateIndex
CREATE INDEX "CaseListUse_hash_idx" ON "CaseListUse"("hash");

-- AddForeignKey
ALTER TABLE "CaseListUse" ADD CONSTRAINT "CaseListUse_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "CaseListUse" ADD CONSTRAINT "CaseListUse_hash_fkey" FOREIGN KEY ("hash") REFERENCES "CaseList"("hash") ON DELETE RESTRICT ON UPDATE CASCADE;

-- Which lists older evidence names is inside its gzip, so it keeps them all.
INSERT INTO "CaseListUse" SELECT id, hash FROM "Attempt", "CaseList";
