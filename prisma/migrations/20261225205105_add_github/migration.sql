-- CreateEnum
CREATE TYPE "DecisionKind" AS ENUM ('approve', 'accept');

-- AlterEnum
-- This migration adds more than one value to an enum.
-- With PostgreSQL versions 11 and earlier, this is not possible
-- in a single migration. This can be worked around by creating
-- multiple migrations, each migration adding only one value to
-- the enum.


ALTER TYPE "RunState" ADD VALUE 'awaitingApproval';
ALTER TYPE "RunState" ADD VALUE 'skipped';

-- AlterTable
ALTER TABLE "Attempt" ADD COLUMN     "earlyResult" JSON,
ADD COLUMN     "glancedAt" TIMESTAMPTZ(3),
ADD COLUMN     "glancedBytes" INTEGER NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "Job" ADD COLUMN     "tolerant" "Verdict";

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "parentId" TEXT,
ADD COLUMN     "trigger" TEXT NOT NULL DEFAULT 'api';

-- CreateTable
CREATE TABLE "GithubApp" (
    "id" INTEGER NOT NULL,
    "slug" TEXT NOT NULL,
    "privateKey" TEXT NOT NULL,
    "webhookSecret" TEXT,
    "clientId" TEXT,
    "clientSecret" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "GithubApp_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "SetupLink" (
    "hash" TEXT NOT NULL,
    "organisation" TEXT,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "SetupLink_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "Installation" (
    "id" BIGINT NOT NULL,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "pausedUntil" TIMESTAMPTZ(3),
    "writtenAt" TIMESTAMPTZ(3)[],

    CONSTRAINT "Installation_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "GithubRepository" (
    "name" TEXT NOT NULL,
    "installationId" BIGINT NOT NULL,
    "defaultBranch" TEXT NOT NULL,
    "polledUntil" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "GithubRepository_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Event" (
    "id" TEXT NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "repositoryName" TEXT NOT NULL,
    "content" JSONB NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "dueAt" TIMESTAMPTZ(3),

    CONSTRAINT "Event_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Subject" (
    "id" TEXT NOT NULL,
    "repositoryName" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "pull" INTEGER,
    "closed" BOOLEAN NOT NULL DEFAULT false,
    "commandId" BIGINT NOT NULL DEFAULT 0,
    "reply" TEXT,
    "cancelId" BIGINT NOT NULL DEFAULT 0,
    "revision" INTEGER NOT NULL DEFAULT 0,
    "published" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "Subject_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Report" (
    "id" TEXT NOT NULL,
    "subjectId" TEXT NOT NULL,
    "sha" TEXT NOT NULL,
    "baseBranch" TEXT NOT NULL,
    "runId" TEXT,
    "problem" JSONB,
    "notes" TEXT[],
    "checkout" TEXT[],
    "commandId" BIGINT,
    "experiment" JSONB,
    "createdAt" TIMESTAMPTZ(3) NOT NULL,
    "settled" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "Report_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Decision" (
    "subjectId" TEXT NOT NULL,
    "sha" TEXT NOT NULL,
    "kind" "DecisionKind" NOT NULL,
    "by" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Decision_pkey" PRIMARY KEY ("subjectId","sha","kind","by","at")
);

-- CreateTable
CREATE TABLE "Post" (
    "key" TEXT NOT NULL,
    "subjectId" TEXT NOT NULL,
    "remoteId" BIGINT,
    "stage" TEXT NOT NULL DEFAULT '',
    "final" BOOLEAN NOT NULL DEFAULT false,
    "digest" TEXT,
    "writtenAt" TIMESTAMPTZ(3) NOT NULL,
    "annotated" BOOLEAN NOT NULL DEFAULT false,
    "unsure" BOOLEAN NOT NULL DEFAULT false,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "retryAt" TIMESTAMPTZ(3),

    CONSTRAINT "Post_pkey" PRIMARY KEY ("key")
);

-- CreateIndex
CREATE INDEX "Event_dueAt_idx" ON "Event"("dueAt");

-- CreateIndex
CREATE INDEX "Event_repositoryName_createdAt_idx" ON "Event"("repositoryName", "createdAt");

-- CreateIndex
CREATE UNIQUE INDEX "Subject_repositoryName_name_key" ON "Subject"("repositoryName", "name");

-- CreateIndex
CREATE UNIQUE INDEX "Report_runId_key" ON "Report"("runId");

-- CreateIndex
CREATE UNIQUE INDEX "Report_commandId_key" ON "Report"("commandId");

-- CreateIndex
CREATE INDEX "Report_subjectId_idx" ON "Report"("subjectId");

-- CreateIndex
CREATE INDEX "Report_sha_idx" ON "Report"("sha");

-- CreateIndex
CREATE INDEX "Report_settled_idx" ON "Report"("settled");

-- CreateIndex
CREATE INDEX "Post_subjectId_idx" ON "Post"("subjectId");

-- AddForeignKey
ALTER TABLE "Run" ADD CONSTRAINT "Run_parentId_fkey" FOREIGN KEY ("parentId") REFERENCES "Run"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "GithubRepository" ADD CONSTRAINT "GithubRepository_installationId_fkey" FOREIGN KEY ("installationId") REFERENCES "Installation"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Event" ADD CONSTRAINT "Event_repositoryName_fkey" FOREIGN KEY ("repositoryName") REFERENCES "GithubRepository"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Subject" ADD CONSTRAINT "Subject_repositoryName_fkey" FOREIGN KEY ("repositoryName") REFERENCES "GithubRepository"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Report" ADD CONSTRAINT "Report_subjectId_fkey" FOREIGN KEY ("subjectId") REFERENCES "Subject"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Report" ADD CONSTRAINT "Report_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Decision" ADD CONSTRAINT "Decision_subjectId_fkey" FOREIGN KEY ("subjectId") REFERENCES "Subject"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Post" ADD CONSTRAINT "Post_subjectId_fkey" FOREIGN KEY ("subjectId") REFERENCES "Subject"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
