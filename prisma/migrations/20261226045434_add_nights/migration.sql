-- CreateEnum
CREATE TYPE "NightState" AS ENUM ('due', 'started', 'missed', 'failed');

-- DropIndex
DROP INDEX "Task_jobId_key";

-- AlterTable
ALTER TABLE "Repository" ADD COLUMN     "branch" TEXT,
ADD COLUMN     "remoteUrl" TEXT;

-- AlterTable
ALTER TABLE "Task" ADD COLUMN     "failure" TEXT,
ADD COLUMN     "slice" INTEGER NOT NULL DEFAULT 0;

-- CreateTable
CREATE TABLE "Schedule" (
    "repositoryName" TEXT NOT NULL,
    "lines" TEXT[],
    "timezone" TEXT NOT NULL,
    "nextAt" TIMESTAMPTZ(3),
    "checkedAt" TIMESTAMPTZ(3) NOT NULL,
    "problem" TEXT,

    CONSTRAINT "Schedule_pkey" PRIMARY KEY ("repositoryName")
);

-- CreateTable
CREATE TABLE "Night" (
    "id" TEXT NOT NULL,
    "repositoryName" TEXT NOT NULL,
    "schedule" TEXT,
    "dueAt" TIMESTAMPTZ(3) NOT NULL,
    "state" "NightState" NOT NULL DEFAULT 'due',
    "reason" TEXT,
    "retryAt" TIMESTAMPTZ(3),
    "commit" TEXT,
    "firstBase" TEXT,
    "runId" TEXT,

    CONSTRAINT "Night_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Baseline" (
    "repositoryName" TEXT NOT NULL,
    "target" TEXT NOT NULL,
    "lineage" TEXT NOT NULL,
    "suite" TEXT NOT NULL,
    "extent" TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    "seconds" DOUBLE PRECISION,
    "rotation" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "Baseline_pkey" PRIMARY KEY ("repositoryName","target","lineage","suite","extent")
);

-- CreateIndex
CREATE UNIQUE INDEX "Night_runId_key" ON "Night"("runId");

-- CreateIndex
CREATE INDEX "Night_repositoryName_dueAt_idx" ON "Night"("repositoryName", "dueAt");

-- CreateIndex
CREATE INDEX "Night_state_idx" ON "Night"("state");

-- CreateIndex
CREATE UNIQUE INDEX "Night_repositoryName_schedule_dueAt_key" ON "Night"("repositoryName", "schedule", "dueAt");

-- CreateIndex
CREATE UNIQUE INDEX "Task_jobId_slice_key" ON "Task"("jobId", "slice");

-- AddForeignKey
ALTER TABLE "Schedule" ADD CONSTRAINT "Schedule_repositoryName_fkey" FOREIGN KEY ("repositoryName") REFERENCES "Repository"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Night" ADD CONSTRAINT "Night_repositoryName_fkey" FOREIGN KEY ("repositoryName") REFERENCES "Repository"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Night" ADD CONSTRAINT "Night_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Baseline" ADD CONSTRAINT "Baseline_repositoryName_fkey" FOREIGN KEY ("repositoryName") REFERENCES "Repository"("name") ON DELETE RESTRICT ON UPDATE CASCADE;
