-- CreateTable
CREATE TABLE "CaseNoise" (
    "class" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "spread" DOUBLE PRECISION NOT NULL,
    "weight" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "CaseNoise_pkey" PRIMARY KEY ("class","name")
);
