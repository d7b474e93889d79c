-- CreateTable
CREATE TABLE "Issue" (
    "regressionId" TEXT NOT NULL,
    "number" INTEGER,
    "closed" BOOLEAN NOT NULL DEFAULT false,
    "digest" TEXT,
    "toldUpTo" TIMESTAMPTZ(3),
    "askedAt" TIMESTAMPTZ(3),
    "failures" INTEGER NOT NULL DEFAULT 0,
    "retryAt" TIMESTAMPTZ(3),

    CONSTRAINT "Issue_pkey" PRIMARY KEY ("regressionId")
);

-- CreateTable
CREATE TABLE "NightDigest" (
    "nightId" TEXT NOT NULL,
    "late" BOOLEAN NOT NULL DEFAULT false,
    "done" BOOLEAN NOT NULL DEFAULT false,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "retryAt" TIMESTAMPTZ(3),

    CONSTRAINT "NightDigest_pkey" PRIMARY KEY ("nightId")
);

-- AddForeignKey
ALTER TABLE "NightDigest" ADD CONSTRAINT "NightDigest_nightId_fkey" FOREIGN KEY ("nightId") REFERENCES "Night"("id") ON DELETE CASCADE ON UPDATE CASCADE;
