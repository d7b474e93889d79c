-- AlterTable
ALTER TABLE "GithubRepository" ADD COLUMN     "allowed" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "githubId" BIGINT,
ADD COLUMN     "installed" BOOLEAN NOT NULL DEFAULT true,
ADD COLUMN     "listedAs" TEXT;

-- CreateTable
CREATE TABLE "RepositoryName" (
    "name" TEXT NOT NULL,
    "mirror" TEXT NOT NULL,
    "renamedTo" TEXT,

    CONSTRAINT "RepositoryName_pkey" PRIMARY KEY ("name")
);

-- CreateIndex
CREATE UNIQUE INDEX "RepositoryName_mirror_key" ON "RepositoryName"("mirror");

-- CreateIndex
CREATE UNIQUE INDEX "GithubRepository_githubId_key" ON "GithubRepository"("githubId");

-- CreateIndex
CREATE UNIQUE INDEX "GithubRepository_listedAs_key" ON "GithubRepository"("listedAs");

-- No repository is served until an admin names it, so people's rights are asked for again.
UPDATE "Person" SET "checkedAt" = to_timestamp(0);
