-- CreateEnum
CREATE TYPE "RegressionState" AS ENUM ('open', 'acknowledged', 'fixed');

-- CreateEnum
CREATE TYPE "Watch" AS ENUM ('ops', 'timing', 'device');

-- CreateEnum
CREATE TYPE "BisectionState" AS ENUM ('running', 'done', 'cancelled');

-- CreateTable
CREATE TABLE "Regression" (
    "id" TEXT NOT NULL,
    "repositoryName" TEXT NOT NULL,
    "state" "RegressionState" NOT NULL DEFAULT 'open',
    "kind" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "cases" INTEGER NOT NULL,
    "places" JSONB NOT NULL,
    "blame" JSONB NOT NULL,
    "causeKey" TEXT,
    "acknowledgement" JSONB,
    "mergedIntoId" TEXT,
    "openedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "fixedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Regression_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Sighting" (
    "id" SERIAL NOT NULL,
    "repositoryName" TEXT NOT NULL,
    "target" TEXT NOT NULL,
    "lineage" TEXT NOT NULL,
    "watch" "Watch" NOT NULL,
    "kind" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "firstName" TEXT NOT NULL,
    "size" DOUBLE PRECISION NOT NULL,
    "regressionId" TEXT,
    "bisectionId" TEXT,
    "runId" TEXT NOT NULL,
    "jobId" TEXT NOT NULL,
    "fixedRunId" TEXT,
    "fixedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Sighting_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Bisection" (
    "id" TEXT NOT NULL,
    "repositoryName" TEXT NOT NULL,
    "state" "BisectionState" NOT NULL DEFAULT 'running',
    "suite" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "jobId" TEXT,
    "target" TEXT,
    "class" TEXT,
    "startedBy" TEXT,
    "firstId" TEXT,
    "isRecheck" BOOLEAN NOT NULL DEFAULT false,
    "good" JSONB NOT NULL,
    "bad" JSONB NOT NULL,
    "commits" INTEGER NOT NULL,
    "graph" JSONB NOT NULL,
    "inquiry" JSONB NOT NULL,
    "causes" JSONB NOT NULL DEFAULT '[]',
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "finishedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Bisection_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "BisectionStep" (
    "bisectionId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "runId" TEXT NOT NULL,
    "purpose" TEXT NOT NULL,
    "base" JSONB NOT NULL,
    "head" JSONB NOT NULL,
    "trial" JSONB NOT NULL,
    "observation" JSONB,
    "outcome" TEXT NOT NULL DEFAULT 'running',
    "builds" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "BisectionStep_pkey" PRIMARY KEY ("bisectionId","number")
);

-- CreateIndex
CREATE INDEX "Regression_repositoryName_state_idx" ON "Regression"("repositoryName", "state");

-- CreateIndex
CREATE INDEX "Sighting_repositoryName_target_lineage_fixedAt_idx" ON "Sighting"("repositoryName", "target", "lineage", "fixedAt");

-- CreateIndex
CREATE INDEX "Sighting_regressionId_idx" ON "Sighting"("regressionId");

-- CreateIndex
CREATE INDEX "Sighting_bisectionId_idx" ON "Sighting"("bisectionId");

-- CreateIndex
CREATE INDEX "Sighting_runId_idx" ON "Sighting"("runId");

-- CreateIndex
CREATE INDEX "Sighting_fixedRunId_idx" ON "Sighting"("fixedRunId");

-- CreateIndex
CREATE INDEX "Bisection_state_idx" ON "Bisection"("state");

-- CreateIndex
CREATE INDEX "Bisection_runId_idx" ON "Bisection"("runId");

-- CreateIndex
CREATE INDEX "Bisection_firstId_idx" ON "Bisection"("firstId");

-- CreateIndex
CREATE UNIQUE INDEX "BisectionStep_runId_key" ON "BisectionStep"("runId");

-- AddForeignKey
ALTER TABLE "Sighting" ADD CONSTRAINT "Sighting_regressionId_fkey" FOREIGN KEY ("regressionId") REFERENCES "Regression"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Sighting" ADD CONSTRAINT "Sighting_bisectionId_fkey" FOREIGN KEY ("bisectionId") REFERENCES "Bisection"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "BisectionStep" ADD CONSTRAINT "BisectionStep_bisectionId_fkey" FOREIGN KEY ("bisectionId") REFERENCES "Bisection"("id") ON DELETE CASCADE ON UPDATE CASCADE;
