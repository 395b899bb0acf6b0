import "./stack/require-cdk.js";

export { Blockwatch } from "./stack/blockwatch.js";
export { GitHubDeployRoles, type GitHubDeployRolesProps } from "./stack/deploy-roles.js";
export { type BlockwatchProps, type DatabaseConstructs, readConfig } from "./stack/props.js";
