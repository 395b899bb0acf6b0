import { Duration, RemovalPolicy, Stack } from "aws-cdk-lib";
import { BuildSpec, type IBuildImage, LinuxBuildImage, Project, Source } from "aws-cdk-lib/aws-codebuild";
import { Repository } from "aws-cdk-lib/aws-ecr";
import { PolicyStatement, Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { LogGroup } from "aws-cdk-lib/aws-logs";
import { BlockPublicAccess, Bucket } from "aws-cdk-lib/aws-s3";
import { Asset } from "aws-cdk-lib/aws-s3-assets";
import { Construct } from "constructs";
import type { SecretReference } from "../input/values.js";
import type { ProjectName } from "../repair/jobs/contract.js";
import { JOB_ID, jobKey } from "../repair/runners/runner.js";
import { DAY } from "../text/duration.js";
import { built } from "./assets.js";
import type { BundledFunction } from "./bundled-function.js";
import type { Deployment } from "./deployment.js";
import { acknowledge } from "./nag.js";
import { secretStatements } from "./secret-grants.js";

export interface RepairJobsProps {
  deployment: Deployment;
  readToken: SecretReference | undefined;
  writeToken: SecretReference;
  deploys: boolean;
}

interface JobRights {
  reads: ProjectName[];
  writes: ProjectName[];
  token?: SecretReference | undefined;
}

/** The curated images are Ubuntu or Amazon Linux. */
const INSTALL_SANDBOX =
  "command -v bwrap || (apt-get update -qq && apt-get install -y -qq bubblewrap) || yum install -y -q bubblewrap";

/** A CodeBuild project for each job, each with a role of its own, and the bucket through which they hand over. */
export class RepairJobs extends Construct {
  readonly projects = new Map<ProjectName, Project>();
  private readonly bucket: Bucket;
  private readonly code: Asset;
  private readonly deployment: Deployment;

  constructor(scope: Construct, id: string, { deployment, readToken, writeToken, deploys }: RepairJobsProps) {
    super(scope, id);
    this.deployment = deployment;
    this.bucket = new Bucket(this, "Artifacts", {
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      lifecycleRules: [{ expiration: Duration.days(30) }],
    });
    acknowledge(this.bucket, "S1", "It holds the jobs' working files for 30 days; what they did is in the audit.");
    this.code = new Asset(this, "Code", { path: built("repair-job") });

    this.addProject("checkout", { reads: [], writes: ["checkout"], token: readToken });
    this.addProject("test", { reads: ["checkout", "test"], writes: ["test"] });
    this.addProject("publish", { reads: ["checkout"], writes: ["publish"], token: writeToken });
    if (deploys) this.addProject("deploy", { reads: ["checkout", "publish", "deploy"], writes: ["deploy"] });
  }

  allowRun(workflow: BundledFunction): void {
    const { bucket, projects } = this;
    workflow.lambda.addEnvironment("ARTIFACT_BUCKET", bucket.bucketName);
    for (const [job, { projectName }] of projects)
      workflow.lambda.addEnvironment(`${job.toUpperCase()}_PROJECT`, projectName);
    workflow.allow(
      ["codebuild:StartBuild", "codebuild:BatchGetBuilds", "codebuild:ListBuildsForProject"],
      [...projects.values()].map(({ projectArn }) => projectArn),
    );
    workflow.allow(["s3:PutObject"], [bucket.arnForObjects("requests/*")]);
    workflow.allow(["s3:GetObject"], [bucket.arnForObjects("results/*"), bucket.arnForObjects("checkout/*")]);
    workflow.allow(["s3:ListBucket"], [bucket.bucketArn]);
  }

  private addProject(job: ProjectName, { reads, writes, token }: JobRights): void {
    const { bucket, code } = this;
    const { deploy, repair } = this.deployment.config;
    const scope = new Construct(this, job);
    const role = new Role(scope, "Role", { assumedBy: new ServicePrincipal("codebuild.amazonaws.com") });
    const objects = (action: string, own: string, folders: ProjectName[]): PolicyStatement => {
      const keys = [own, ...folders.map((folder) => `${folder}/*`)];
      return new PolicyStatement({ actions: [action], resources: keys.map((key) => bucket.arnForObjects(key)) });
    };
    const statements = [
      objects("s3:GetObject", jobKey("requests", job, "*"), reads),
      objects("s3:PutObject", jobKey("results", job, "*"), writes),
      new PolicyStatement({ actions: ["s3:ListBucket"], resources: [bucket.bucketArn] }),
      ...secretStatements(Stack.of(this), token ? [token] : [], deploy.secretKeyArns),
    ];
    for (const statement of statements) role.addToPolicy(statement);

    const keys = (["requests", "results"] as const).map((folder) => `"${jobKey(folder, job, `$${JOB_ID}`)}"`);
    const project = new Project(scope, "Project", {
      description: `Blockwatch: repair's ${job} job`,
      role,
      source: Source.s3({ bucket: code.bucket, path: code.s3ObjectKey }),
      environment: {
        buildImage: buildImage(scope, repair?.image),
        // Bubblewrap needs it, to make the namespaces that keep the model's code from the network and the role.
        privileged: job === "test",
        environmentVariables: { ARTIFACT_BUCKET: { value: bucket.bucketName } },
      },
      buildSpec: BuildSpec.fromObject({
        version: "0.2",
        phases: {
          install: {
            ...(!repair?.image && { "runtime-versions": { nodejs: 22 } }),
            commands: ["node --version", ...(job === "test" ? [INSTALL_SANDBOX] : [])],
          },
          build: { commands: [`node index.mjs "s3://$ARTIFACT_BUCKET" ${keys.join(" ")}`] },
        },
      }),
      logging: {
        cloudWatch: {
          logGroup: new LogGroup(scope, "Logs", {
            retention: deploy.logRetention / DAY,
            removalPolicy: RemovalPolicy.DESTROY,
          }),
        },
      },
      grantReportGroupPermissions: false,
    });
    acknowledge(project, "CB4", "The project has no build artifacts for a key to encrypt.");
    if (repair?.image) acknowledge(project, "CB5", "The operator's own image holds the repository's toolchain.");
    acknowledge(role, "IAM5", "The wildcards stand for the job's own folders, its log streams, and reading its code.");
    this.projects.set(job, project);
  }
}

function buildImage(scope: Construct, image: string | undefined): IBuildImage {
  if (!image) return LinuxBuildImage.STANDARD_7_0;
  // CodeBuild pulls its curated images with its own credentials, and refuses a project that names others.
  if (image.startsWith("aws/codebuild/")) return LinuxBuildImage.fromCodeBuildImageId(image);
  const [, account, region, repositoryName = "", tag] =
    /^(\d{12})\.dkr\.ecr\.([\w-]+)\.[\w.]+\/([^:@]+)(?:[:@](.+))?$/.exec(image) ?? [];
  if (!account) return LinuxBuildImage.fromDockerRegistry(image);
  const repositoryArn = Stack.of(scope).formatArn({
    service: "ecr",
    account,
    region,
    resource: "repository",
    resourceName: repositoryName,
  });
  return LinuxBuildImage.fromEcrRepository(
    Repository.fromRepositoryAttributes(scope, "Image", { repositoryArn, repositoryName }),
    tag,
  );
}
